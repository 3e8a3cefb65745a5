"""The torch model: one encoder, and the heads that are trained jointly with it. Each part exports as one graph."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from chartline.inference.outputs import Outputs
from chartline.inference.words import CASINGS, SPACINGS
from chartline.records.mentions import (
    CATEGORIES,
    DETAIL_OWNERS,
    DOC_TIME_RELS,
    EVENT_ATTRIBUTES,
    NOTE_KINDS,
    TIME_CLASSES,
    TIME_ROLES,
)
from chartline.stages.containment import candidates as links
from chartline.stages.coreference import candidates as antecedents
from chartline.stages.head_inputs import MENTION_FEATURES, VECTOR_SCALE
from chartline.stages.ner.pointers import POINTER_WIDTHS
from chartline.stages.segmentation.sections import SECTION_NAMES
from chartline.training.crf import Crf
from chartline.training.dropout import use_pooled_dropout

DEFAULT_LABELS: dict[str, Any] = {
    "layers": {
        "events": list(CATEGORIES),
        "times": list(TIME_CLASSES),
        "people": ["person"],
        "pronouns": ["pronoun"],
        "results": list(DETAIL_OWNERS),
    },
    "attributes": {name: list(values) for name, values in EVENT_ATTRIBUTES.items()},
    "classes": {"kind": list(NOTE_KINDS), "roles": list(TIME_ROLES)},
    "pointers": POINTER_WIDTHS,
    "vector_width": 128,
}
_DROPOUT = 0.15
_MASKED = -1e9
_ATTENTION_WIDTH = 32


class FeatureEmbedding(nn.Module):
    """The sum of one embedding for each categorical column."""

    offsets: Tensor

    def __init__(self, sizes: Sequence[int], width: int, spread: float) -> None:
        super().__init__()
        self.register_buffer("offsets", torch.tensor([0, *accumulate(sizes[:-1])]), persistent=False)
        self.table = nn.Embedding(sum(sizes), width)
        nn.init.normal_(self.table.weight, std=spread)

    def forward(self, columns: Tensor) -> Tensor:
        # A column at a time, so that a long note's pairs never hold all their embeddings at once.
        summed: Tensor = reduce(torch.add, map(self.table, (columns.long() + self.offsets).unbind(-1)))
        return summed


class Encoder(nn.Module):
    def __init__(self, transformer: Any, outputs: Outputs) -> None:
        super().__init__()
        width = transformer.config.hidden_size
        self.transformer = transformer
        embedding_width = transformer.get_input_embeddings().embedding_dim
        self.features = FeatureEmbedding((2 * SPACINGS, CASINGS, len(SECTION_NAMES)), embedding_width, 0.003)
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(2 * width, outputs.vector.stop)
        self.vector_start = outputs.vector.start
        self.dropout = nn.Dropout(_DROPOUT)
        use_pooled_dropout(self)

    def forward(self, pieces: Tensor) -> Tensor:
        ids = pieces[..., 0].long()
        embedded = self.transformer.get_input_embeddings()(ids.clamp(min=0)) + self.features(pieces[..., 1:])
        mask = (ids < 0).float()[:, None, None, :] * _MASKED
        if torch.is_autocast_enabled(mask.device.type):
            mask = mask.bfloat16()
        states = self.transformer(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
        states = self.dropout(states)
        scores = self.output(torch.cat([states, functional.gelu(self.hidden(states))], dim=-1))
        return torch.cat([scores[..., : self.vector_start], scores[..., self.vector_start :].tanh()], dim=-1)


class Context(nn.Module):
    """Reads a note's mentions, and the words between them, in order. The heads share it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.features = FeatureEmbedding(MENTION_FEATURES, 48, 0.3)
        self.lstm = nn.LSTM(2 * width + 48, width, bidirectional=True)
        self.width = 4 * width + 48

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        rows = functional.dropout(vectors.float() / VECTOR_SCALE, _DROPOUT, self.training)
        rows = torch.cat([rows, self.features(features)], dim=-1)
        # oneDNN would compile an LSTM for each number of mentions, which costs far more than running it.
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None, fp32_precision=None):
            read = self.lstm(rows.unsqueeze(1))[0].squeeze(1)
        return torch.cat([rows, functional.dropout(read, _DROPOUT, self.training)], dim=-1)


class MentionClassifier(nn.Module):
    def __init__(self, context: Context, width: int, classes: int) -> None:
        super().__init__()
        self.context = context
        self.layers = nn.Sequential(nn.Linear(context.width, width), nn.ReLU(), nn.Linear(width, classes))

    def forward(self, vectors: Tensor, features: Tensor) -> Tensor:
        return self.score(self.context(vectors, features))

    def score(self, states: Tensor) -> Tensor:
        scores: Tensor = self.layers(states)
        return scores


class PairClassifier(nn.Module):
    """Scores pairs from both mentions, their product, and what lies between them.

    It has two output layers. The first pair feature picks one, by whether it is 0: links within a
    sentence or across sentences; antecedents that are events or people.
    """

    def __init__(self, context: Context, width: int, pair_features: Sequence[int], classes: int) -> None:
        super().__init__()
        self.context = context
        self.project = nn.Linear(context.width, 5 * width)
        self.features = FeatureEmbedding(pair_features, width, 0.2)
        self.layers = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2 * classes))
        self.width, self.classes = width, classes
        self.pair_columns, self.feature_columns = 2, len(pair_features)

    def forward(self, vectors: Tensor, features: Tensor, pairs: Tensor, pair_features: Tensor) -> Tensor:
        return self.score(self.context(vectors, features), pairs, pair_features)

    def score(self, states: Tensor, pairs: Tensor, pair_features: Tensor) -> Tensor:
        projected, width = self.project(states), self.width
        first, second = pairs[:, 0].long(), pairs[:, 1].long()
        left = self.earlier_mentions(projected[:, : 2 * width], pairs)
        right = projected[:, 2 * width : 4 * width].index_select(0, second)
        running = projected[:, 4 * width :].cumsum(dim=0)
        between = (running.index_select(0, second) - running.index_select(0, first)) / (second - first).float()[:, None]
        added = (left[:, :width] + right[:, :width] + between + self.features(pair_features)).relu()
        scores = self.layers(torch.cat([added, left[:, width:].tanh() * right[:, width:].tanh()], dim=-1))
        return torch.where(pair_features[:, :1] == 0, scores[:, : self.classes], scores[:, self.classes :])

    def earlier_mentions(self, projected: Tensor, pairs: Tensor) -> Tensor:
        return projected.index_select(0, pairs[:, 0].long())


class AntecedentRanker(PairClassifier):
    """The coreference head, with the variants that change the network."""

    def __init__(self, context: Context, width: int, variants: Collection[str]) -> None:
        relations = [antecedents.RELATION_PAIRS] if "doc-time-rel" in variants else []
        super().__init__(context, width, [*antecedents.PAIR_FEATURES, *relations], 1)
        self.attention = nn.Linear(context.width, 2 * _ATTENTION_WIDTH) if "attention" in variants else None
        self.attended = nn.Linear(context.width, context.width) if "attention" in variants else None
        self.summary = nn.GRU(2 * width, 2 * width) if "cluster-summary" in variants else None
        self.pair_columns += antecedents.CLUSTER_MATES if self.summary else 0

    def score(self, states: Tensor, pairs: Tensor, pair_features: Tensor) -> Tensor:
        if self.attention and self.attended:
            queries, keys = self.attention(states).chunk(2, dim=-1)
            states = states + self.attended((queries @ keys.T / _ATTENTION_WIDTH**0.5).softmax(dim=-1) @ states)
        return super().score(states, pairs, pair_features)

    def earlier_mentions(self, projected: Tensor, pairs: Tensor) -> Tensor:
        own = super().earlier_mentions(projected, pairs)
        if self.summary is None:
            return own
        mates = [projected.index_select(0, pairs[:, column].long()) for column in range(self.pair_columns - 1, 1, -1)]
        summarised: Tensor = own + self.summary(torch.stack([*mates, own]))[1][0]
        return summarised


class Network(nn.Module):
    def __init__(self, transformer: Any, labels: Mapping[str, Any]) -> None:
        super().__init__()
        self.labels = labels
        self.outputs = Outputs(labels)
        width = self.outputs.vector_width
        self.encoder = Encoder(transformer, self.outputs)
        self.crf = Crf(self.outputs)
        self.context = Context(width)
        # Its last score says whether a mention is a container, a side task that helps containment.
        self.dct = MentionClassifier(self.context, width, len(DOC_TIME_RELS) + 1)
        self.containment = PairClassifier(self.context, width, links.PAIR_FEATURES, len(links.LINK_CLASSES))
        self.coreference = AntecedentRanker(self.context, width, self.outputs.coreference)
