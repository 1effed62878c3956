"""`hinrec db`: the local Neo4j, whose data lives in ./.hinrec."""

import typer

lazy from hinrec.graph.server import LocalServer

app = typer.Typer(help="Start, stop or find the local Neo4j in ./.hinrec.", no_args_is_help=True)


@app.command()
def start() -> None:
    """Start the local Neo4j. The first start on a machine downloads it.

    \b
    Example: hinrec db start
    """
    LocalServer().start()
    status()


@app.command()
def stop() -> None:
    """Stop the local Neo4j. Its data stays.

    \b
    Example: hinrec db stop
    """
    server = LocalServer()
    typer.echo(
        f"The Neo4j in {server.home} {'has stopped' if server.stop() else 'is not running'}."
    )


@app.command()
def status() -> None:
    """Tell whether the local Neo4j is running, and how other tools can connect to it.

    \b
    Example: hinrec db status
    """
    server = LocalServer()
    process = server.process()
    if process is None:
        typer.echo(f"The Neo4j in {server.home} is not running. Start it with: hinrec db start")
        return
    typer.echo(
        f"Neo4j Community {server.store_version()} is running as process {process.pid}.\n"
        f"  Address   {server.address}\n"
        f"  User      {server.username}\n"
        f"  Password  in the file {server.password_file}\n"
        f"  Data      {server.folder}"
    )
