"""Sizes past which karar refuses at once. All lie well above real use."""

MAX_LEVELS = 10_000  # in one categorical column
MAX_CLASSES = 200
MAX_DERIVED_TERMS = 5_000  # made by poly, interaction, spline and rbf
MAX_COEFFICIENTS = 5_000  # in a fit that needs their whole covariance matrix
MAX_CROSSED_LEVELS = 1_000  # in all the columns with random intercepts but the largest
MAX_IMPUTATION_COEFFICIENTS = 50_000  # in the models of all incomplete columns together
MAX_WORDS = 200_000  # in one text column; rarer words beyond these are left out
MAX_FORMULAS = 1_000  # and recodes, in one table
# Of one formula or condition. A list after `in` counts as one word.
MAX_FORMULA_CHARACTERS, MAX_FORMULA_WORDS, MAX_FORMULA_DEPTH = 50_000, 2_000, 30
MAX_MODEL_BYTES = 2**30
MAX_STUDY_BYTES = 2**24
MAX_UPLOAD_BYTES = 2 * 10**9  # of a file that is dropped on the app
# Squares of numbers, summed over rows, must stay finite.
MAX_MAGNITUDE = 1e140
MAX_RESAMPLES = 100_000
MAX_DESCRIBED_CELLS = 250_000  # the lines of a Table 1, times its groups
