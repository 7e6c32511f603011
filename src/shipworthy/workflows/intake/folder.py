"""`.shipworthy/inbox/`: one file for each item."""

from collections.abc import Iterator
from pathlib import Path

from shipworthy.contract.load import contract_file
from shipworthy.core.errors import InputError
from shipworthy.store.home import Home, read_record, write_record
from shipworthy.transcripts.inbox import Item


class Inbox:
    def __init__(self, contract: Path) -> None:
        self.home = Home.beside(contract_file(contract))

    def __iter__(self) -> Iterator[Item]:
        return (read_record(path, Item) for path in sorted(self.home.inbox.glob("*.json")))

    def get(self, id: str) -> Item | None:
        path = self.home.inbox / f"{id}.json"
        return read_record(path, Item) if id.isalnum() and len(id) < 99 and path.is_file() else None

    def waiting(self, id: str) -> Item:
        if (item := self.get(id)) is None:
            raise InputError(f"The inbox has no item `{id}`. See `shipworthy intake list`.")
        if item.promoted:
            raise InputError(f"Item `{id}` is a case already. Edit it in its case file.")
        return item

    def put(self, item: Item) -> None:
        self.home.create().inbox.mkdir(mode=0o700, exist_ok=True)
        write_record(self.home.inbox / f"{item.id}.json", item)
