"""Recurrent networks and loops, with random weights."""

import exporters
import numpy as np
import samples
import torch
from catalogue import model
from torch import nn

WORDS = 500
TEXTS = [{"words": samples.tokens(WORDS, 1, 9)}, {"words": samples.tokens(WORDS, 3, 20)}]


class Tagger(nn.Module):
    def __init__(self, kind, width=64, bidirectional=True):
        super().__init__()
        self.embedding = nn.Embedding(WORDS, width * 3 // 4)
        self.layers = kind(width * 3 // 4, width, 2, bidirectional=bidirectional, batch_first=True)
        self.tags = nn.Linear(width * (1 + bidirectional), 30)

    def forward(self, words):
        return self.tags(self.layers(self.embedding(words))[0])


class PackedTagger(Tagger):
    def forward(self, words, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(self.embedding(words), lengths, batch_first=True)
        states, last = self.layers(packed)
        return self.tags(nn.utils.rnn.pad_packed_sequence(states, batch_first=True)[0]), last


class Speller(nn.Module):
    """Greedy decoding inside the graph: a loop that gathers its steps in a list."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(WORDS, 32)
        self.cell = nn.Linear(64, 32)
        self.words = nn.Linear(32, WORDS)

    def forward(self, words):
        state = self.embedding(words).mean(1)
        word = words[:, -1]
        steps = []
        for _ in range(words.size(1)):
            state = torch.tanh(self.cell(torch.cat([self.embedding(word), state], 1)))
            scores = self.words(state)
            word = scores.argmax(1)
            steps.append(scores)
        return torch.stack(steps, 1), word


@model
def lstm(path):
    return exporters.torchscript(path, Tagger(nn.LSTM), TEXTS, ["tags"])


@model
def lstm_wide(path):
    return exporters.torchscript(path, Tagger(nn.LSTM, 512, bidirectional=False), TEXTS, ["tags"])


@model
def lstm_dynamo(path):
    return exporters.dynamo(path, Tagger(nn.LSTM), TEXTS[1:], ["tags"])


@model
def gru_packed(path):
    cases = [TEXTS[0] | {"lengths": np.int64([9])}, TEXTS[1] | {"lengths": np.int64([20, 11, 2])}]
    return exporters.torchscript(path, PackedTagger(nn.GRU), cases, ["tags", "last"])


@model
def scripted_loop(path):
    return exporters.torchscript(path, torch.jit.script(Speller()), TEXTS, ["scores", "last"])
