"""The project that the cases are about. Its fix sets IS_FIXED."""

import socket
import warnings

IS_FIXED = False


class Cart:
    def __init__(self, prices: list) -> None:
        self.prices = prices

    def __repr__(self) -> str:
        return "Cart(%r)" % self.prices

    def _repr_html_(self) -> str:
        return "<b>%s</b>" % (self.prices[:1] if IS_FIXED else self.prices[0])


def slug(title: str) -> str:
    return "-".join(title.lower().split()) if IS_FIXED else title.lower().replace(" ", "-")


def is_free(price: int) -> bool:
    return price <= 0 if IS_FIXED else price < 0


def mean(prices: list, strict: bool = False) -> float:
    if any(isinstance(price, str) for price in prices):
        raise ValueError("a price must be a number")
    return sum(prices) / (len(prices) or int(IS_FIXED))


def discount(percent: int) -> float:
    if IS_FIXED and percent > 100:
        raise ValueError("more than the whole price")
    return 1 - percent / 100


def receipt() -> None:
    if not IS_FIXED:
        warnings.warn("the till is not closed", UserWarning)


def rates() -> None:
    socket.gethostbyname("rates.invalid")


def checkout(cart: dict) -> int:
    try:
        return cart.get("total", 0) if IS_FIXED else cart["total"]
    except KeyError as error:
        raise RuntimeError("the checkout failed") from error


def lucky(draw: float) -> str:
    return "Ticket(%.6f, %s)" % (draw, "open" if IS_FIXED else None)


def load(text: str) -> object:
    return _read(text.strip("\n"))


def _read(text: str) -> object:
    return _decode(text.lstrip() or ("null" if IS_FIXED else ""))


def _decode(text: str) -> object:
    return __import__("json").loads(text)


def label(name: str) -> str:
    return "Shelf %s" % (name + " (new)" if IS_FIXED else name.replace("_", "\\_"))
