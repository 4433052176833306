"""The one training loop of the papers' networks: Adam, in rounds, with the best weights kept."""

import copy
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from shaftline.atomic import replacing
from shaftline.parallel import progress
from shaftline.recording import Floats
from shaftline.training.nets.export import to_onnx
from shaftline.training.nets.recipe import History, Learnt, Material, Recipe

JUDGED_AT_ONCE = 32
SETTLED_LOSS = 0.002
COOLING_ROUNDS, COOLING = 2, 0.1  # a first faultless round may be luck, so a few follow at a lower learning rate
HALVING_STEPS = 1500
TEMPERATURES = np.geomspace(1, 16, 25)  # never under 1: a faultless validation part would drive it to zero


def device() -> torch.device:
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")


def fast_precision(where: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than single precision."""
    if where.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cpu", enabled=where.type == "cpu" and torch.cpu._is_avx512_bf16_supported())


def hardware() -> dict[str, object]:
    """What, beside the seed, the last digits of a result depend on."""
    with fast_precision(device()):
        precision = "bfloat16" if torch.is_autocast_enabled(device().type) else "float32"
    return {"device": device().type, "precision": precision, "threads": torch.get_num_threads()}


@dataclass
class Trainer:
    network: nn.Module
    material: Material
    recipe: Recipe
    history: History = field(default_factory=History)

    def __post_init__(self) -> None:
        self.device = device()
        self.network.to(self.device, memory_format=torch.channels_last)
        self.optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.best = copy.deepcopy(self.network.state_dict())

    def train_round(self) -> None:
        recipe, rows, done = self.recipe, self.material.train, len(self.history.loss)
        steps = min(recipe.round_steps, recipe.most_steps - done)
        passes = [torch.randperm(len(rows)) for _ in range(math.ceil(steps * recipe.batch / len(rows)))]
        self.network.train()
        scores, cooling = [], 1 if self.rounds_since_settling is None else COOLING
        for step, places in enumerate(torch.cat(passes).split(recipe.batch)[:steps], start=done):
            logits, label = self._logits(rows[places.numpy()])
            loss = cross_entropy(logits, label)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.param_groups[0]["lr"] = cooling * _learning_rate(recipe, step)
            self.optimiser.step()
            scores.append(torch.stack([loss.detach(), (logits.argmax(dim=1) == label).float().mean()]))
        losses, accuracies = torch.stack(scores).T.tolist()
        self.history.loss += losses
        self.history.accuracy += accuracies

    @torch.no_grad()
    def validation_logits(self) -> tuple[Tensor, Tensor]:
        self.network.eval()
        rows = self.material.validation
        parts = [self._logits(rows[at : at + JUDGED_AT_ONCE]) for at in range(0, len(rows), JUDGED_AT_ONCE)]
        logits, label = (torch.cat(columns) for columns in zip(*parts, strict=True))
        return logits, label

    def validate(self) -> None:
        logits, label = self.validation_logits()
        self.history.validation_accuracy.append(int((logits.argmax(dim=1) == label).sum()) / len(label))
        self.history.validation_loss.append(cross_entropy(logits, label).item())
        if self.history.best_round == self.history.rounds - 1:
            self.best = copy.deepcopy(self.network.state_dict())

    @property
    def rounds_since_settling(self) -> int | None:
        history = self.history
        scores = enumerate(zip(history.validation_accuracy, history.validation_loss, strict=True), start=1)
        since = (history.rounds - number for number, (right, loss) in scores if right == 1 and loss < SETTLED_LOSS)
        return next(since, None) if self.recipe.settle else None

    @property
    def finished(self) -> bool:
        accuracies = self.history.validation_accuracy
        since_rising = len(accuracies) - 1 - int(np.argmax(accuracies)) if accuracies else 0
        return since_rising >= self.recipe.patience or self.rounds_since_settling == COOLING_ROUNDS

    def save(self, path: Path) -> None:
        states = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict(), "best": self.best}
        with replacing(path) as scratch:
            torch.save({**states, "history": asdict(self.history)}, scratch)

    def restore(self, path: Path) -> None:
        saved = torch.load(path, self.device, weights_only=True)
        self.network.load_state_dict(saved["network"])
        self.optimiser.load_state_dict(saved["optimiser"])
        self.best, self.history = saved["best"], History(**saved["history"])

    def _logits(self, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        features = torch.from_numpy(self.material.features[rows]).to(self.device)
        features = self.recipe.augment(features) if self.recipe.augment else features
        with fast_precision(self.device):
            logits = _first(self.network(features))
        return logits.float(), torch.from_numpy(self.material.label[rows]).to(self.device)


def learn(
    build: Callable[[], nn.Module], material: Material, recipe: Recipe, *, seed: int, checkpoint: Path | None = None
) -> tuple[nn.Module, History, float]:
    """The best network, on the CPU, its history, and the temperature that calibrates it.

    Each round is seeded afresh, so a run that resumes from `checkpoint` ends as an unbroken one would.
    """
    with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        _seed(seed, 0)
        trainer = Trainer(build(), material, recipe)
        if checkpoint and checkpoint.exists():
            trainer.restore(checkpoint)
        rounds = range(trainer.history.rounds, math.ceil(recipe.most_steps / recipe.round_steps))
        for number in progress(rounds, total=len(rounds), description="Training"):
            if trainer.finished:
                break
            _seed(seed, 2 + number)
            trainer.train_round()
            _seed(seed, 1)  # the same noise, if any, in every validation
            trainer.validate()
            if checkpoint:
                trainer.save(checkpoint)
        trainer.network.load_state_dict(trainer.best)
        _seed(seed, 1)
        logits, label = trainer.validation_logits()
    temperature = min(TEMPERATURES.tolist(), key=lambda t: cross_entropy(logits / t, label).item())
    return trainer.network.cpu().eval(), trainer.history, temperature


def exported(network: nn.Module, history: History, temperature: float, examples: Floats) -> Learnt:
    @torch.no_grad()
    def outputs(features: Floats) -> Tensor | tuple[Tensor, ...]:
        return network(torch.tensor(features))

    names = ("logits", "embedding") if isinstance(outputs(examples), tuple) else ("logits",)
    graph = to_onnx(network, {"features": torch.tensor(examples)}, outputs=names)
    return Learnt(graph, lambda features: _first(outputs(features)).numpy(), temperature, history)


def _first(outputs: Tensor | tuple[Tensor, ...]) -> Tensor:
    return outputs[0] if isinstance(outputs, tuple) else outputs


def _learning_rate(recipe: Recipe, step: int) -> float:
    if not recipe.anneal:
        return recipe.learning_rate
    warmed, left = min((step + 1) / 50, 1), (1 + math.cos(math.pi * step / recipe.most_steps)) / 2
    return recipe.learning_rate * warmed * left / (1 + step / HALVING_STEPS)


def _seed(seed: int, stream: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence([seed, stream]).generate_state(1)[0]))
