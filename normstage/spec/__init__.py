"""Read and validate the YAML spec."""

from normstage.spec.column import ColumnSpec
from normstage.spec.input import InputSpec
from normstage.spec.model import Spec
from normstage.spec.parse import SpecSource, parse_input, parse_spec

__all__ = ["ColumnSpec", "InputSpec", "Spec", "SpecSource", "parse_input", "parse_spec"]
