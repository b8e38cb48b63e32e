"""Users' text as LaTeX that prints it."""

import re
import unicodedata

_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*`"},  # after \\ they would be its options
    **{sign: f"${code}$" for sign, code in {"<": "<", ">": ">", "|": "|", "−": "-", "⁻": "^{-}"}.items()},
    **{
        sign: f"$\\{name}$"
        for sign, name in zip(
            "±×÷≤≥≈∞ℓ→", ["pm", "times", "div", "leq", "geq", "approx", "infty", "ell", "to"], strict=True
        )
    },
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "√": r"$\surd$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "°": r"$^\circ$",
    "§": r"$^\S$",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"  # pdfLaTeX has these only as symbols


def escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_letter, " ".join(text.split()))))


def _letter(character: str) -> str:
    if character not in _GREEK:
        return _COMMANDS.get(character, character)
    name = unicodedata.name(character).split()[-1].replace("LAMDA", "LAMBDA")
    return f"$\\{name.capitalize() if character.isupper() else name.lower()}$"
