"""One small language for derived variables and conditions, and the arithmetic that it becomes.

`tokens.py` cuts a text into words with the help of the table's names, Lark parses them, and
`compiler.py` writes a `Program`. All that engines disagree on is settled there: a condition
becomes two tests, one for true and one for false, and an operand is made missing before it can
cause an error. So each engine needs only a table of plain operations. Powers, splines and radial
terms are programs too.

A `Derivation` (`encoding/derivation.py`) holds the programs, and the raw columns as training had
them. The blueprint keeps it, and a `Dataset` gains its variables before anything else reads the
table. A table's `Reading` lists the variables that it already holds, so none is recoded twice.
"""
