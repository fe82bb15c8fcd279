from dataclasses import replace

import pytest

from mftsc_spark import UserError
from mftsc_spark.topics.guidance.edits import Edit
from mftsc_spark.topics.guidance.toml_file import MOST_BYTES, PREAMBLE, TopicsFile

WRITTEN = """\
# Ours

[[topic]]  # billing
id = 1
name = 'Bills'  # agreed in May
merge = [
    2,  # the same thing
]

# About the next one
[[ topic ]]
name = "Lost"
examples = ["mail ann@example.org"]
# The end
"""


def parsed(text):
    return TopicsFile.parse(text.encode(), "t.toml")


def test_an_edit_keeps_every_comment_in_its_place_and_masks_the_examples(model):
    file = parsed("\ufeff" + WRITTEN.replace("\n", "\r\n"))
    edited = model.guided(file.guidance("n1")).rename(1, "It's \"\\").merge(1, 3).ignore(0)
    text = file.holding(edited.guidance).decode()
    expected = (
        WRITTEN.replace("'Bills'", r'''"It's \"\\"''')
        .replace("thing\n]\n", 'thing\n    3,\n]\nlineage = "n1"\n')
        .replace('ann@example.org"]', f'[email]"]\ngiven_id = {model.history.next_id}')
    )
    assert text == expected + '\n[[topic]]\nid = 0\nignore = true\nlineage = "n1"\n'
    again = parsed(text)
    assert again.holding(model.guided(again.guidance("n1")).guidance).decode() == text


def test_the_preamble_s_example_uses_only_real_keys():
    lines = [line[4:32] for line in PREAMBLE.splitlines() if line.startswith("#   ")]
    assert len(parsed("\n".join(["[[topic]]", *lines])).tables[0].edit.written()) == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[topic]]\nid = 0\n\n[[topic]]\nid = 99\nignore = true", "line 6: There is no topic 99"),
        ("[[topic]]\nid = 0\nmerge = [1]\n[[topic]]\nid = 1\nmerge = 0", "line 3: .* cycle: 1 in 0 in 1"),
        ("[[topic]]\nid = 0\nmerge = [1]\n[[topic]]\nid = 1\nignore = true", "line 3 and t.toml, line 6"),
        ("[[topic]]\nid = 0\nname = 'a'\n[[topic]]\nid = 1\nname = 'A'", "line 6: .* the same name"),
        ("[[topic]]\nid = 0\nignored = true", "line 3: There is no key `ignored`. Write ignore"),
        ("[[topic]]\nid = 0\nmerge = true", "line 3: `merge` is not valid"),
        ("[[topic]]\nid = 0\nplaces = {}", "line 3: There is no key `places`"),
        ("[[topic]]\nname = 'a'\ngiven_id = 0", "line 2: Its given_id, 0, is another topic's"),
        ("\n[[topic]]\nignore = true", "line 2: Give an `id`"),
        ("\n\n[[topics]]\nid = 0", r"line 3: Begin each .* \[\[topic\]\]"),
        ("\n[topic]\nid = 0", "line 2: Begin each"),
        ("[[topic]]\nname = “a”", "not valid TOML.*line 2"),
        pytest.param("#" * (MOST_BYTES + 1), "may hold", id="large"),
    ],
)
def test_a_fault_is_told_by_its_line(model, text, message):
    with pytest.raises(UserError, match=message):
        model.guided(parsed(text).guidance())


def test_an_import_replaces_the_last_one_and_keeps_ids_and_the_folder_s_own_edits():
    def imported(file, text, lineage):
        guidance = file.guidance(lineage).importing(parsed(text).guidance()).settled(50)
        return parsed(file.holding(guidance).decode())

    first = imported(TopicsFile(), WRITTEN + "[[topic]]\nname = 'Gone'", "n1")
    own = first.guidance("n1").adding(Edit(id=50, ignore=True)).settled(60)
    second = imported(parsed(first.holding(own).decode()), "[[topic]]\nname = 'New'\n" + WRITTEN, "n2")
    guidance = second.guidance("n2")
    assert guidance.by_id("name") == {50: "Lost", 51: "New"}
    assert [edit.key for edit in guidance.set_aside] == [1, 50]  # the ids of before --fresh stay aside
    assert replace(guidance, lineage="n1").regrouped_ids == {1, 2, 50}


def test_edits_that_were_copied_into_version_control_can_be_changed_there():
    guidance = parsed(WRITTEN).guidance("n1").settled(50).importing(parsed(WRITTEN).guidance())
    guidance = guidance.importing(parsed(WRITTEN.replace("Bills", "Fees")).guidance())
    assert [(each.id, each.value) for each in guidance.said("name")] == [(1, "Fees"), (50, "Lost")]
