"""The losses that train the painter's aesthetic guidance: phase 1, phase 2 and the lighting."""

from typing import NamedTuple

from torch import Tensor

from aesstyler_cli.models.layers import for_tanet, pooled, resized, statistics
from aesstyler_cli.models.losses import colour_loss
from aesstyler_cli.models.painter.conditioning import StyleConditioning
from aesstyler_cli.models.painter.generator import Painter
from aesstyler_cli.models.painter.guidance import SHRINK
from aesstyler_cli.models.tanet import TAPS, TRUNK_END, TANet, Trunk
from aesstyler_cli.models.usaesa import Taps

STUDY_SHRINK = 2  # guidance learns from paintings at half size, since TANet sees only 224 x 224
_JUDGED_TAP = TAPS.index(TRUNK_END)
_NEAR = 0.7  # the weight that keeps Fua near the style's own features
_TOWARDS_ENTRY = 0.1  # and the one that draws its statistics to the entry's
_TOWARDS_FUA = 0.1  # the weight that draws a painting's statistics to Fua's
_RESTRAINT = 12.0  # on the squared change to a painting: about 6 levels then pay for themselves
_PALETTE = 2.5  # on the change to the distribution of its colours


class Study(NamedTuple):
    """A whole painting without guidance, and what is known of its style."""

    painting: Tensor  # [1,3,H,W]
    style: StyleConditioning
    taps: Taps
    trunk: Trunk  # TANet's, of the style


def _relative_error(ours: Tensor, theirs: Tensor) -> Tensor:
    return (ours.float() - theirs).square().mean() / theirs.float().square().mean()


def guidance_losses(generator: Painter, tanet: TANet, study: Study, tap: int) -> dict[str, Tensor]:
    """Phase 1 is trained at one `tap` a time: TANet finishes from there, and its score must rise."""
    painting, style, taps, trunk = study
    enhanced, losses = generator.enhanced(taps), {}
    if generator.architecture.phase1:
        losses["enhancement"] = (
            1
            - tanet.finish(trunk._replace(tap=enhanced[tap]), TAPS[tap])[0]
            + _NEAR * _relative_error(enhanced[tap], taps.aesthetic[tap])
            + _TOWARDS_ENTRY * _relative_error(statistics([enhanced[tap]]), statistics([taps.universal[tap]]))
        )
    # Phase 1 answers to its own loss alone, or it would learn to pass for a second lighting network.
    enhanced = [one.detach() for one in enhanced]
    guidance = generator.guide(enhanced, style)
    lighting = resized(
        generator.lighting(pooled(painting, SHRINK // STUDY_SHRINK), guidance, least=-1), painting.shape[2:]
    )
    guided = guidance.graded(painting + lighting, 1).clamp(0, 1)
    seen = tanet.trunk(for_tanet(guided))
    return losses | {
        "aesthetic": 1 - tanet.finish(seen)[0],
        "fua": _TOWARDS_FUA * _relative_error(statistics([seen.tap]), statistics([enhanced[_JUDGED_TAP]])),
        "restraint": _RESTRAINT * (guided - painting).square().mean(),
        "palette": _PALETTE * colour_loss(pooled(guided, 2), pooled(painting, 2))[0].square(),
    }
