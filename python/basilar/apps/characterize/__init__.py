"""What a physiologist would measure of a cochlea or a nerve, and figures of it."""

from basilar.apps.characterize.figures import draw as draw
from basilar.apps.characterize.measures import Curves as Curves
from basilar.apps.characterize.measures import characterize as characterize
from basilar.apps.characterize.survey import every_pair as every_pair
from basilar.apps.characterize.survey import survey as survey
