"""`banditbench results ...`"""

from banditbench.cli import options
from banditbench.cli.options import ResultFile

app = options.group("Read result files.")


@app.command()
def show(file: ResultFile) -> None:
    """Print the comparison table."""
    from banditbench.cli.comparison import print_comparison
    from banditbench.results.files import load

    print_comparison(load(file))
