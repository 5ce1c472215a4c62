"""The `propriety` command."""

import io
import signal
import sys
from pkgutil import resolve_name

import click

from propriety import __version__

# Each command is imported when it is run.
COMMANDS = {
    "derive": "cli.derive:derive",
    "verify": "cli.verify:verify",
    "limit": "cli.limit:limit",
    "check": "cli.check:check",
    "guard": "cli.guard:guard",
    "plot": "cli.plot:plot",
    "library": "cli.library:library",
    "migrate": "cli.check:migrate",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = resolve_name(f"propriety.{COMMANDS[cmd_name]}")
            return command
        if ctx.resilient_parsing:  # the shell is completing a name
            return None
        if not cmd_name.isalpha():
            ctx.fail(f"a command comes first, as in: propriety derive {cmd_name!r}")
        from propriety.readers.document import suggestion

        raise click.UsageError(f"No such command {cmd_name!r}. {suggestion(cmd_name, COMMANDS)}", ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="propriety")
def commands() -> None:
    """Derive and prove the exact condition for a posterior distribution to be proper.

    Exit status: 2 bad input; 1 a claim refuted or a saved proof rejected; 3 not decided; 0 otherwise.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Leaving by an exception stops the workers and removes unfinished files. The status is the shell's usual one.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    commands(prog_name="propriety")
