"""A small search of a recipe's settings, with Optuna."""

from collections.abc import Callable, Mapping

import optuna

from chartline.training.recipe import Augmentation, Recipe, Search


def best_recipe(recipe: Recipe, search: Search, merit_of: Callable[[Recipe, Mapping[str, float]], float]) -> Recipe:
    """`merit_of` trains with a trial's recipe, whose drawn values it is also given, and returns its score."""

    def objective(trial: optuna.Trial) -> float:
        drawn = {
            name: trial.suggest_int(name, int(low), int(high), log=True)
            if name == "pieces_per_step"
            else trial.suggest_float(name, low, high, log=name == "rate")
            for name, (low, high) in search.ranges.items()
        }
        return merit_of(_with_values(recipe, drawn), drawn)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=recipe.seed, n_startup_trials=min(10, search.trials // 2 + 1))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, n_trials=search.trials)
    return _with_values(recipe, study.best_params)


def _with_values(recipe: Recipe, values: Mapping[str, float]) -> Recipe:
    """A drawn rate is the highest of the run; the other rates keep their ratio to it."""
    highest = max((rate for phase in recipe.phases for rate in phase.rate), default=0.0)
    factor = values["rate"] / highest if "rate" in values and highest else 1.0
    varied = {name: value for name, value in values.items() if name in Augmentation.model_fields}
    phases = tuple(
        phase.model_copy(
            update={
                "rate": (phase.rate[0] * factor, phase.rate[1] * factor),
                "augmentation": phase.augmentation.model_copy(update=varied),
            }
        )
        for phase in recipe.phases
    )
    size = values.get("pieces_per_step", recipe.pieces_per_step)
    return recipe.model_copy(update={"phases": phases, "pieces_per_step": size, "search": None})
