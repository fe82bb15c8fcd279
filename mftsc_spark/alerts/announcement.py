"""Emerging issues as people read them, in the words of their own rows."""

from dataclasses import replace

import numpy as np

from mftsc_spark.alerts.alert import Alert, Quote
from mftsc_spark.alerts.emerging import Emerging
from mftsc_spark.alerts.evidence import CLEAR_MARGIN, Evidence
from mftsc_spark.features.training import encode
from mftsc_spark.matrices import binary, groups_of, scale_columns
from mftsc_spark.naming.examples import quotable_ids, quoted, typical
from mftsc_spark.naming.names import Naming
from mftsc_spark.naming.terms import distinguishing_terms
from mftsc_spark.settings.fit_settings import FitSettings
from mftsc_spark.text.privacy import with_placeholders
from mftsc_spark.topics.predictor import Predictor

TERMS, QUOTES = 8, 3


def announced(issues: list[Emerging], evidence: Evidence, predictor: Predictor, quotes: bool) -> list[Alert]:
    """The sample's other texts are what each is told from."""
    sample, found = evidence.sample, evidence.found
    tokenizer = replace(predictor.vocabulary.tokenizer, dictionary=None)  # which could not stem a new word
    training = encode(sample, tokenizer, FitSettings.checked({"quotes": quotes, "clean": False}), ())
    labels = np.full(len(training) + 1, len(issues))
    for number, issue in reversed(list(enumerate(issues))):
        labels[training.of_sample[issue.texts]] = number
    labels = labels[:-1]  # where the texts with no terms went
    worth = np.ones(len(training) + 1)  # a row that plainly has a known topic is one of those expected anyway
    worth[training.of_sample] = np.exp(-evidence.margins.clip(max=CLEAR_MARGIN))
    groups = groups_of(labels, len(issues) + 1)
    presence = scale_columns(binary(training.features.counts), training.vocabulary.idf > 0)
    weighted = [training.repeats[each] for each in groups_of(labels[training.repeats], len(groups))]
    terms = distinguishing_terms(presence, weighted, training.vocabulary.forms)[:-1]
    names, alerts = Naming(training, labels).of_groups(terms), []
    for number, (issue, documents) in enumerate(zip(issues, groups, strict=False)):
        topics = np.where(found.is_foreign, -1, found.cluster)[issue.texts]
        topic = np.bincount(topics + 1, sample.rows[issue.texts]).argmax() - 1
        chosen = typical(
            documents, training.vectors.tfidf, training.documents.weights, worth[documents], QUOTES * quotes
        )
        examples = training.documents.take(chosen)
        texts = quoted(tokenizer.own_words(examples.texts))
        alerts.append(
            Alert(
                kind="emerging",
                name=names[number],
                terms=terms[number][:TERMS],
                cluster_id=int(predictor.cluster_ids[topic]) if topic >= 0 else None,
                rows=issue.rows,
                expected=issue.expected,
                examples=[
                    Quote(id=key, text=with_placeholders(text))
                    for key, text in zip(quotable_ids(examples), texts, strict=True)
                ],
            )
        )
    return alerts
