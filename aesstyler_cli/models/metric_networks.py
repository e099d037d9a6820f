"""Networks that only metrics use. Their layers are torchvision's, so that the published files load unchanged."""

from torch import Tensor, nn

from aesstyler_cli.models.layers import imagenet_normalise


class AlexNet(nn.Module):
    """LPIPS's backbone: a `[B,3,H,W]` picture gives the five layers after a ReLU."""

    def __init__(self) -> None:
        from torchvision import models  # slow to import

        super().__init__()
        self.features = models.AlexNet().features[:-1]

    def forward(self, picture: Tensor) -> list[Tensor]:
        x, found = imagenet_normalise(picture), []
        for layer in self.features:
            x = layer(x)
            if isinstance(layer, nn.ReLU):
                found.append(x)
        return found


def art_inception() -> nn.Module:
    """ArtFID's Inception-v3: a `[B,3,H,W]` picture from 0 to 1, not normalised or resized, gives `[B,2048]`."""
    from torchvision import models  # slow to import

    network = models.Inception3(aux_logits=False, init_weights=False)
    network.fc = nn.Identity()
    return network
