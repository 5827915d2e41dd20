"""What lets a reader find one model on a chart, or one board on a past page."""

import re


def test_a_scatter_point_has_its_name_and_a_past_board_has_an_anchor(story):
    story("build")
    chart = story.read("site/charts/sums/cost.svg")
    assert set(re.findall(r'class="point-name[^>]*>([^<]*)<', chart)) == {"small", "large"}
    assert 'id="suite-sums"' in story.read(f"site/history/{story.steps[0]}.html")
