import pytest

from benchmarks.labelled import everything
from mftsc_spark.ancestry import Ancestry
from mftsc_spark.errors import UserError
from mftsc_spark.fit import fit
from mftsc_spark.methods.cohesive import Cohesive
from mftsc_spark.model import TopicModel
from mftsc_spark.naming.namer import Namer
from mftsc_spark.settings.fit_settings import FitSettings


@pytest.fixture(scope="module")
def texts(synthetic):
    return [f"{text} ask@example.com Quenby" for text in synthetic.corpus(dict.fromkeys("abc", 40))[0]]


def named(texts, function, earlier=None, **given):
    settings = FitSettings(k=3, **given)
    return fit(
        everything(texts),
        Cohesive(settings),
        settings,
        Ancestry.of(earlier),
        namer=function and Namer.of(function),
    ).model


def names(model):
    return [topic.name for topic in model.topics]


def test_it_gets_terms_and_masked_examples_and_is_asked_once_for_a_topic(texts):
    calls = []

    def title(terms, examples):
        calls.append((terms, examples))
        return f"  About\n{terms[0]} "

    model = named(texts, title)
    assert calls == [(topic.terms, [each.text for each in topic.examples]) for topic in model.topics]
    assert all("[email]" in text for _, examples in calls for text in examples)
    assert names(model) == [f"About {terms[0]}" for terms, _ in calls]
    assert {row.cluster_name for row in model.assign(texts)} == set(names(model))

    saved = TopicModel.from_stored(model.stored)
    assert names(named(texts[5:], title, saved)) == names(named(texts[5:], None, saved)) == names(model)
    assert len(calls) == 3


def test_it_replaces_our_earlier_names_and_not_a_person_s(texts):
    ours = named(texts, None)
    model = named(texts, lambda terms, examples: "Same", ours.rename(1, "Mine"))
    assert names(model) == ["Same", "Mine", f"Same ({names(ours)[2]})"]


def test_without_quotes_it_gets_no_examples(texts):
    assert (
        names(named(texts, lambda terms, examples: f"{len(examples)} {terms[0]}", quotes=False))[0][0] == "0"
    )


def test_its_name_goes_with_a_word_that_it_took_from_the_rows(texts):
    first = named(texts, lambda terms, examples: f"Quenby on {terms[0]}")
    erased = [text.replace(" Quenby", "") for text in texts]
    assert "Quenby" not in str(named(erased, None, first).stored.metadata)


@pytest.mark.parametrize(
    ("second", "told"),
    [
        (RuntimeError("bad key sk_live_abcdefghij"), "RuntimeError: bad key [secret]"),
        (7, "not 1 to 200"),
        (" ", "not 1"),
    ],
)
def test_after_a_failure_our_names_stand_and_the_fit_says_why(texts, caplog, second, told):
    answers = iter(["First", second])

    def failing(terms, examples):
        if isinstance(answer := next(answers), Exception):
            raise answer
        return answer

    model = named(texts, failing)
    assert names(model) == names(named(texts, None))
    assert told in model.record.namer_failure
    assert told in caplog.text


@pytest.mark.parametrize("given", ["no_such_module:name", "json:no_such_name", "json", "not a path", 5])
def test_what_is_no_function_is_refused(given):
    with pytest.raises(UserError, match="module:function"):
        Namer.of(given)
