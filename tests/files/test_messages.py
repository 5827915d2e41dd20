"""Messages offer names that help, and do not repeat themselves."""

from benchsite.errors import merge_repeats, suggest


def test_of_many_names_the_nearest_are_offered():
    names = [f"aaa{number}" for number in range(30)] + ["word_count"]
    advice = suggest("count_of", names)
    assert advice.startswith("The nearest names are: word_count, ")
    assert advice.count("aaa") == 30
    assert suggest("count_of", [*names, *map(str, range(99))]).count(",") == 4
    assert suggest("", names).endswith("aaa9, word_count.")


def test_only_the_same_mistake_in_the_same_file_is_merged():
    same = [f's.yaml:{line}: item "q{line}": unknown key "promt".' for line in (2, 5, 8)]
    others = [f's.yaml:{line}: unknown key "k{line}".' for line in (9, 10, 11)]
    others += [f"d.csv:{line}: the template at s.yaml:{line} fails." for line in (1, 2, 3)]
    others += [f"{name}.csv:{line}: no rows." for line, name in enumerate("abc")]
    merged, *rest = merge_repeats(same + others)
    assert merged.startswith(f"{same[0]} The same goes for 2 more of the file's lines (5, 8)")
    assert rest == others
