import click

from evalsite.accounts.models import Token, User
from evalsite.accounts.sign_in import first_administrator, reset_path, sign_in_path
from evalsite.errors import UserError
from evalsite.links import last_port, printed_link

port_option = click.option(
    "--port", type=int, default=last_port, help="By default, the one that the site last started on."
)


def _user(username: str | None) -> User:
    user = User.objects.filter(username=username).first() if username else first_administrator()
    if user is None:
        raise UserError(f'Nobody here is called "{username}".')
    if not user.is_active:
        raise UserError(f"{user} is blocked. An administrator can undo that under Account, People.")
    return user


@click.command()
@click.argument("username", required=False)
@port_option
def sign_in(username: str | None, port: int) -> None:
    """Print a one-time sign-in link for USERNAME, or for the site's first administrator."""
    click.echo(printed_link(sign_in_path(_user(username)), port))


@click.command()
@click.argument("username")
@port_option
def reset_password(username: str, port: int) -> None:
    """Print a one-time link with which USERNAME can choose a new password."""
    click.echo(printed_link(reset_path(_user(username)), port))


@click.command()
@click.argument("username", required=False)
@click.option("--name", default="Command line", help="What the account page calls it.")
def token(username: str | None, name: str) -> None:
    """Print a new API token for USERNAME, or for the site's first administrator."""
    click.echo(Token.objects.issue(_user(username), name[:100]))
