"""The SGLang plugin. See docs/serving.md."""

__all__ = ["register"]


def register() -> None:
    """Offers `--grammar-backend gramask`. SGLang calls this in each of its processes."""
    from gramask.integrations.sglang.plugin import offer_backend

    offer_backend()
