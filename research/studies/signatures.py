"""Prolific's signed links. A token lasts two minutes, so it is checked once, when a submission is new."""

from urllib.parse import urlsplit

import jwt

from research.studies.platforms import Arrival
from spans import InputError

ISSUER = "https://www.prolific.com"
KEYS = jwt.PyJWKClient("https://api.prolific.com/.well-known/study/jwks.json", lifespan=3600, timeout=5)
_CLOCK_SLACK_SECONDS = 30


def verify(token: str, arrival: Arrival, address: str) -> None:
    """`address` is the study's own, without a query."""
    try:
        claims = jwt.decode(
            token,
            KEYS.get_signing_key_from_jwt(token).key,
            algorithms=["RS256"],
            issuer=ISSUER,
            subject=arrival.submission,
            leeway=_CLOCK_SLACK_SECONDS,
            options={"verify_aud": False, "require": ["exp", "aud", "sub"]},
        )
    except jwt.PyJWKClientConnectionError:
        raise InputError("Prolific could not be reached to check the link; try again in a minute") from None
    except jwt.ExpiredSignatureError:
        raise InputError("the link has expired; open the study again from Prolific") from None
    except jwt.PyJWTError:
        raise InputError("the link does not have Prolific's signature") from None
    audiences, signed = (
        claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]],
        claims.get("prolific"),
    )
    is_this_person = isinstance(signed, dict) and signed.get("PROLIFIC_PID") == arrival.person
    if not is_this_person or not any(_names(str(audience), address) for audience in audiences):
        raise InputError("the link was signed for another person or study")


def _names(audience: str, address: str) -> bool:
    """Prolific's manual gives the audience as the study's address or as its domain, so accept either."""
    theirs, ours = urlsplit(audience if "//" in audience else f"//{audience}"), urlsplit(address)
    return theirs.netloc == ours.netloc and theirs.path in ("", "/", ours.path)
