"""A network of one's own: one convolution that keeps every pixel.

Train it with:  teacher-student train catch --set student.network=examples/own_network.py:Small
"""

from torch import nn


class Small(nn.Module):
    def __init__(self, views, filters: int = 16):  # --set student.arguments.filters=8
        super().__init__()
        height, width, channels = views["pixels"].shape
        self.layers = nn.Sequential(
            nn.Conv2d(channels, filters, 3, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(filters * height * width, 64),
            nn.ReLU(),
        )

    def forward(self, views):
        return self.layers(views["pixels"].permute(0, 3, 1, 2))
