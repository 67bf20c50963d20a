"""A user's own file, in ProcessBench's layout."""

import warnings

from misstep.benchmarks.first_error import FirstErrorBenchmark, read_labelled
from misstep.benchmarks.request import Loaded, Request
from misstep.errors import InputError
from misstep.inputs.sources import Source, name_of
from misstep.support.tables import counted


class Labelled(FirstErrorBenchmark):
    name, title = "labelled", "Labelled solutions"
    has_users_data = True

    def __init__(self, source: Source) -> None:
        self._source, self._name = source, name_of(source)

    def requested_items(self, request: Request) -> Loaded:
        if request.data:
            raise InputError(f"{self._name} is the data already. Leave out --data.")
        whole, unlabelled = read_labelled(self._source, request.fields, "all")
        if not whole:
            raise InputError(f"{self._name} has no labelled row.")
        if unlabelled:
            message = f"{self._name}: left out {counted(unlabelled, 'row')} without a label."
            warnings.warn(message, stacklevel=4)
        items = self.narrowed(whole, request)
        return Loaded(items, len(items) < len(whole))
