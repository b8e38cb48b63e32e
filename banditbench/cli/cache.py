"""`banditbench cache ...`"""

from banditbench.cli import options

app = options.group("Show or clear the cache of machine code, finished runs and downloads.")


@app.command()
def show() -> None:
    """Show where the cache is and what it holds."""
    from banditbench.cli.terminal import say
    from banditbench.system import cache

    entries = cache.contents()
    say(f"{cache.directory()} (BANDITBENCH_CACHE_DIR moves it)")
    sections = cache.Section
    titles = {
        sections.UNITS: "finished units",
        sections.CODE: "compiled loops",
        sections.FUNCTIONS: "compiled functions",
        sections.DATA: "downloads",
    }
    for section, title in titles.items():
        sizes = [entry.size for entry in entries if entry.name.startswith(section)]
        say(f"{title}: {len(sizes):,}, {sum(sizes) / 1e6:,.1f} MB")
    say(f"limit: {cache.limit() / 1e9:g} GB (BANDITBENCH_CACHE_GB sets it)")


@app.command()
def clear() -> None:
    """Delete everything in the cache. Result files are not touched."""
    from banditbench.api.errors import InputError
    from banditbench.cli.terminal import say
    from banditbench.system import cache

    cache.prune(0)
    if left := cache.contents():
        raise InputError(f"{cache.directory()}: {len(left):,} entries could not be deleted")
    say(f"cleared {cache.directory()}")
