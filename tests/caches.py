from physim.host import cache
from physim.host.files import cache_folder


def move_cache(monkeypatch, name, folder):
    """Gives one of the caches a folder of its own, and leaves the others shared."""
    monkeypatch.setattr(cache, "cache_folder", lambda n: folder if n == name else cache_folder(n))
