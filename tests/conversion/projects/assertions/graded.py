def get_assert(output, context):
    count = len(output.split())
    passed = count <= context["config"]["words"]
    return {"pass": passed, "score": count / 2, "reason": f"{count} words"}


def the_answer(output, context):
    return output
