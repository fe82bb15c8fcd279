"""A user's own function for naming topics, such as a call to a language model."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Self

from mftsc_spark.errors import UserError
from mftsc_spark.features.training import TrainingSet
from mftsc_spark.text.privacy import redacted, told
from mftsc_spark.topics.name import MOST_LETTERS, PERSON, Name
from mftsc_spark.topics.topic import Topic

log = logging.getLogger(__name__)

type NamerFunction = Callable[[list[str], list[str]], str | None]  # from a topic's terms and examples


@dataclass(frozen=True)
class Namer:
    path: str  # module:function
    function: NamerFunction

    @classmethod
    def of(cls, given: str | NamerFunction) -> Self:
        try:
            function = resolve_name(given) if isinstance(given, str) else given
        except Exception as error:  # importing it runs the user's code
            raise UserError(
                f"The namer {given!r} cannot be imported: {told(error)}. Write module:function, with the "
                "module in the current folder, on PYTHONPATH or in --py-files."
            ) from error
        if not callable(function):
            raise UserError(f"The namer {given!r} is not a function. Give one, or write module:function.")
        named = function if hasattr(function, "__qualname__") else type(function)
        return cls(given if isinstance(given, str) else f"{named.__module__}:{named.__qualname__}", function)

    def importable_path(self) -> str:
        """For saving: a stage holds no code."""
        if "<" in self.path or resolve_name(self.path) != self.function:
            raise UserError(
                "This namer cannot be saved. Define it at the top of a module, or set it to None."
            )
        return self.path

    def names(
        self, topics: list[Topic], names: dict[int, Name], training: TrainingSet
    ) -> tuple[dict[int, Name], str | None]:
        """For the topics that neither it nor a person has named. After a failure: none, and the reason."""
        asked = [topic for topic in topics if names[topic.cluster_id].author not in (PERSON, self.path)]
        try:
            answers = {topic.cluster_id: self._answer(topic) for topic in asked}
        except Exception as error:  # whatever went wrong, the night's run is worth more than its names
            log.warning("The namer %s failed, so our own names stand. %s", self.path, told(error))
            return {}, told(error)

        tokenizer, given = training.vocabulary.tokenizer, {}
        taken = {topic.cluster_id: topic.name.casefold() for topic in topics}
        for key, text in answers.items():
            ours, words = names[key].ours, tokenizer.words(text)
            if any(map(tokenizer.is_unwanted, words)):
                log.warning("The namer's name for topic %d has a stop word, so our own stands", key)
            elif text:
                del taken[key]
                text = f"{text} ({ours})" if text.casefold() in taken.values() else text
                quoted = list(filter(training.has_word, words))
                given[key] = Name(text=text, author=self.path, replaces=ours, quoted_words=quoted)
                taken[key] = text.casefold()
        return given, None

    def _answer(self, topic: Topic) -> str:
        """Empty if it leaves the name to us."""
        answer = self.function(list(topic.terms), [example.text for example in topic.examples])
        if answer is None:
            return ""
        if not isinstance(answer, str) or not 0 < len(answer.strip()) <= MOST_LETTERS:
            raise ValueError(f"its name for topic {topic.cluster_id} is not 1 to {MOST_LETTERS} characters")
        return redacted(" ".join(answer.split()))
