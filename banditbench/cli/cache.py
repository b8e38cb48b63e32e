"""`banditbench cache ...`"""

from banditbench.cli import options

app = options.group("Show or clear the cache of machine code and finished runs.")


@app.command()
def show() -> None:
    """Show where the cache is and what it holds."""
    from banditbench import storage
    from banditbench.cli.terminal import say

    contents = storage.cache_contents()
    say(f"{storage.cache_directory()} (BANDITBENCH_CACHE_DIR moves it)")
    for section, title in {"units": "finished units", "code": "compiled loops"}.items():
        sizes = [size for _, size, name in contents if name.startswith(section)]
        say(f"{title}: {len(sizes):,}, {sum(sizes) / 1e6:,.1f} MB")
    say(f"limit: {storage.cache_limit() / 1e9:g} GB (BANDITBENCH_CACHE_GB sets it)")


@app.command()
def clear() -> None:
    """Delete everything in the cache. Result files are not touched."""
    from banditbench import storage
    from banditbench.cli.terminal import say
    from banditbench.errors import InputError

    storage.prune(0)
    if left := storage.cache_contents():
        raise InputError(f"{storage.cache_directory()}: {len(left):,} entries could not be deleted")
    say(f"cleared {storage.cache_directory()}")
