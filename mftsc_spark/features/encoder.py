"""A neural model, or a user's function, that turns texts into vectors. Only a fit calls it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mftsc_spark.errors import UserError
from mftsc_spark.features.documents import MOST_DIMENSIONS
from mftsc_spark.matrices import Floats
from mftsc_spark.text.privacy import told

type EncoderFunction = Callable[[list[str]], ArrayLike]

FUNCTION = "a function"  # what a model stores in place of its name


@dataclass(frozen=True)
class Encoder:
    name: str
    function: EncoderFunction

    @classmethod
    def of(cls, given: str | EncoderFunction) -> Self:
        if callable(given):
            return cls(FUNCTION, getattr(given, "encode", given))  # a loaded model's own call takes tensors
        if not isinstance(given, str):
            raise UserError(
                f"The encoder is {given!r}. Give a model's name or folder, or a function of texts."
            )
        name = str(Path(given).resolve() if Path(given).is_dir() else given)
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise UserError(
                f"The encoder {name} needs the extra `encoder` ({error}). In the project's folder, run: "
                f"{sys.executable} -m pip install --editable '.[encoder]'"
            ) from error
        try:
            model = SentenceTransformer(name)
        except Exception as error:  # the hub, its HTTP client and each kind of model have their own
            raise UserError(
                f"The encoder {name} cannot be loaded. Check the name and the way to its hub, or give "
                f"--encoder a folder that holds a sentence-transformers model. {told(error)}"
            ) from error
        return cls(name, partial(model.encode, show_progress_bar=False))

    def __call__(self, texts: list[str]) -> Floats:
        answer, cure = self.function(texts), "It must give one vector of finite numbers for each text"
        try:
            vectors = np.asarray(answer, np.float32)
        except (TypeError, ValueError) as error:
            raise UserError(f"The encoder's answer is not a table of numbers. {cure}.") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not 0 < vectors.shape[1] <= MOST_DIMENSIONS:
            raise UserError(
                f"The encoder gave the shape {vectors.shape} for {len(texts):,} texts. {cure}, with at most "
                f"{MOST_DIMENSIONS:,} of them."
            )
        if not np.isfinite(vectors).all():
            raise UserError(f"The encoder gave a NaN or an infinity. {cure}.")
        return vectors
