"""The options that change the picture of a basin map."""

import dataclasses
from typing import Annotated, Any

import jax_umda as ju

from .output import OutputOptions
from .parsing import option


@dataclasses.dataclass
class PictureOptions:
    shade: Annotated[
        bool,
        option("In the figure, darken the starts that take longer.", "Output", None, "--shade"),
    ] = False
    flow: Annotated[
        bool, option("In the figure, add mean fitness and the flow.", "Output", None, "--flow")
    ] = False

    def require_possible(self, model: ju.Model, starts: Any, output: OutputOptions) -> None:
        axes = pictured_axes(model, starts, output)
        if (self.shade and not axes) or (self.flow and axes != 2):
            raise ju.InputError(
                "--shade and --flow change a picture: give --plot and two of --axis."
            )

    def draw(self, found: ju.BasinMap) -> Any:
        return found.plot(shade=self.shade, flow=self.flow)


def pictured_axes(model: ju.Model, starts: Any, output: OutputOptions) -> int:
    """The axes of the map that will be drawn, or 0 if no labels will be."""
    axes = len(starts.shape(model.landscape.alleles)) if isinstance(starts, ju.Grid) else 0
    return axes if output.plot is not None and axes <= 2 else 0
