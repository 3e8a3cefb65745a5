"""The torch model: a small pretrained encoder, a BiLSTM over the whole report, and scores for each word."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from chartline.stages.frames.features import Columns
from chartline.training.crf import Crf
from chartline.training.dropout import use_pooled_dropout
from chartline.training.network import FeatureEmbedding

_MASKED = -1e9


class FramesNetwork(nn.Module):
    def __init__(
        self, transformer: Any, columns: Columns, feature_sizes: Sequence[int], width: int, layers: int, dropout: float
    ) -> None:
        """`width` is that of the BiLSTM's two directions together."""
        super().__init__()
        self.transformer = transformer
        self.narrow = nn.Linear(transformer.config.hidden_size, width)
        self.word_features = FeatureEmbedding(feature_sizes, width, 0.15)
        self.recurrent = nn.ModuleList(
            nn.LSTM(width, width // 2, batch_first=True, bidirectional=True) for _ in range(layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers + 1))
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(2 * width, columns.count)
        self.dropout = nn.Dropout(dropout)
        self.crf = Crf(columns)
        use_pooled_dropout(self)
        with torch.no_grad():
            self.output.weight *= 0.3
            for name, parameter in self.recurrent.named_parameters():
                # Forget gates that start open carry a heading down the page.
                if "bias_ih" in name:
                    parameter[width // 2 : width] += 1

    def encode(self, windows: Tensor) -> Tensor:
        ids = windows.long()
        embedded = self.transformer.get_input_embeddings()(ids.clamp(min=0))
        mask = (ids < 0).to(embedded.dtype)[:, None, None, :] * _MASKED
        states: Tensor = self.transformer(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
        return states

    def embed(self, states: Tensor, word_pieces: Tensor, word_features: Tensor) -> Tensor:
        """A vector for each word: the mean of its pieces' states, and its features."""
        present = (word_pieces >= 0).float()[..., None]
        pieces = functional.embedding(word_pieces.long().clamp(min=0), states.flatten(0, 1))
        words = (pieces * present).sum(dim=1) / present.sum(dim=1)
        vectors: Tensor = self.narrow(self.dropout(words)) + self.word_features(word_features)
        return vectors

    def contextualise(self, rows: Tensor) -> Tensor:
        """Rows by words by width, in and out."""
        for norm, recurrent in zip(self.norms, self.recurrent, strict=False):
            rows = rows + 2 * recurrent(self.dropout(norm(rows)))[0]
        return rows

    def project(self, words: Tensor) -> Tensor:
        words = self.dropout(self.norms[-1](words))
        scores: Tensor = self.output(torch.cat([words, functional.gelu(self.hidden(words))], dim=-1))
        return scores

    def forward(self, windows: Tensor, word_pieces: Tensor, word_features: Tensor) -> Tensor:
        """One report."""
        words = self.embed(self.encode(windows), word_pieces, word_features)
        return self.project(self.contextualise(words[None])[0])
