"""A regression's recipe again: for fewer columns, or for matched sets."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from msgspec import structs

from karar.columns.labels import match_column
from karar.encoding.terms import AnyTerm, Interaction, Rbf
from karar.passes.training import Recipe


def narrowed(recipe: Recipe, kept: Collection[str], names: Sequence[str]) -> Recipe:
    """With these features alone. A term that joins columns needs them all."""
    terms: list[AnyTerm] = []
    for term in recipe.terms:
        own = tuple(c for c in term.columns if match_column(c, names) in kept)
        if own == term.columns or (own and not isinstance(term, Interaction | Rbf)):
            terms.append(structs.replace(term, columns=own))
    gone = {name for name in names if name not in kept}
    references = {c: x for c, x in recipe.references.items() if match_column(c, names) not in gone}
    return replace(recipe, features=list(kept), exclude=(), terms=terms, references=references)


def matched_on(recipe: Recipe, strata: str | None) -> Recipe:
    if strata is None:
        return recipe
    features = recipe.features and [name for name in recipe.features if name != strata]
    exclude = [name for name in recipe.exclude if name != strata]
    return replace(
        recipe,
        cluster=strata,
        is_matched=True,
        random_intercepts="never",
        features=features,
        exclude=exclude,
    )
