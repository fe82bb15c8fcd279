import pytest

from mftsc_spark.report.highlight import highlight


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("a cat, a category, a cat", ["cat"], "a <mark>cat</mark>, a category, a <mark>cat</mark>"),
        ("我的VPN无法连接了", ["VPN", "连接"], "我的<mark>VPN</mark>无法<mark>连接</mark>了"),
        ("大学生", ["大学", "学生"], "<mark>大学生</mark>"),
        ("<b> & amp", ["amp", "b", "mark", ""], "&lt;<mark>b</mark>&gt; &amp; <mark>amp</mark>"),
        ("c++ (new)", ["c++", ".*"], "<mark>c++</mark> (new)"),
    ],
)
def test_highlight(text, words, expected):
    assert highlight(text, words) == expected
