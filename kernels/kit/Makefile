# make [BACKEND=cuda|hip] [ARCH=gfx90a] builds build/wavecast-measure-BACKEND. README.md has the rest.
MAKECMDGOALS ?= measure
.DEFAULT_GOAL := measure
include mk/kernels.mk
