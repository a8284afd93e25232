"""What a physiologist would measure of a cochlea or a nerve, and figures of it."""

from basilar.characterize.figures import draw as draw
from basilar.characterize.measures import Curves as Curves
from basilar.characterize.measures import characterize as characterize
from basilar.characterize.survey import every_pair as every_pair
from basilar.characterize.survey import survey as survey
