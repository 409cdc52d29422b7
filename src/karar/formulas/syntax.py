"""The grammar. A formula is parsed into a tree of words, and is never run as code."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from karar.formulas.tokens import Word
from karar.messages.formulas import Misplaced

# Runs of operators are flat, so a tree is only as deep as its parentheses.
_GRAMMAR = """
?any: all (_OR all)*
?all: negation (_AND negation)*
?negation: NOT* test DENIAL?
?test: sum | sum SIGN sum -> comparison | sum IN LIST -> membership | sum MISSING -> absence
?sum: product (PLUS product)*
?product: power (TIMES power)*
?power: PLUS* operand (POWER PLUS* operand)*
?operand: ATOM | _OPEN any _CLOSE -> group | FUNCTION _OPEN any (_COMMA any)* _CLOSE -> call
%declare ATOM LIST FUNCTION SIGN IN MISSING NOT DENIAL PLUS TIMES POWER _AND _OR _OPEN _CLOSE _COMMA
"""


@dataclass(frozen=True)
class Branch:
    type: str  # a rule of the grammar
    parts: "list[Branch | Word]"

    @property
    def start(self) -> int:
        return self.parts[0].start


Syntax = Branch | Word


def parsed(text: str, words: Iterable[Word]) -> Syntax:
    from lark import Token, UnexpectedToken

    parser, at = _parser().parse_interactive(), 0
    try:
        for word in words:
            at = word.start
            parser.feed_token(Token(word.type, word))
        at = len(text)
        return _plain(parser.feed_eof())
    except UnexpectedToken:
        raise Misplaced.unreadable(text, at) from None


def _plain(node: Any) -> Syntax:
    if isinstance(node, str):
        return node.value  # type: ignore[attr-defined]
    return Branch(str(node.data), [*map(_plain, node.children)])


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic", maybe_placeholders=False)
