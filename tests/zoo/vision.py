"""Classifiers of images."""

import exporters
import samples
import torch
import torchvision
from catalogue import model
from exporters import Call, enlivened, with_live_statistics

VIT = "google/vit-base-patch16-224"


def photos(side):
    return [{"pixels": samples.images(count, side, side, seed=count - 1)} for count in (1, 2)]


def photos_of_any_size(side):
    return [*photos(side)[:1], *photos(side - 32)[1:]]


def export_vit(path, opset, cases, **config):
    from transformers import AutoModelForImageClassification

    module = AutoModelForImageClassification.from_pretrained(VIT, **config)
    call = Call(module, lambda vit, pixels: vit(pixels).logits)
    return exporters.dynamo(path, call, cases, ["logits"], opset)


@model
def vit(path):
    return export_vit(path, 18, photos(224)[:1])


@model
def vit_opset23(path):
    return export_vit(path, 23, photos(224), num_hidden_layers=2)


@model
def vit_functions(path):
    """A small one whose layers are model-local functions, which call each other."""
    from timm.models.vision_transformer import Attention, Block, Mlp, VisionTransformer

    module = VisionTransformer(64, num_classes=20, embed_dim=48, depth=3, num_heads=3)
    layers = {Block, Attention, Mlp}
    return exporters.torchscript(
        path, module, photos(64), ["logits"], export_modules_as_functions=layers
    )


def export_trained(path, name):
    import timm

    module = timm.create_model(f"hf_hub:timm/{name}.a1_in1k", pretrained=True)
    return exporters.torchscript(path, module, photos_of_any_size(160), ["logits"], opset=13)


@model
def resnet18(path):
    return export_trained(path, "resnet18")


@model
def resnet50(path):
    return export_trained(path, "resnet50")


def export_untrained(path, module):
    # Random layers magnify rounding until a quantised copy says nothing. Trained ones do not, and
    # neither do these once most of their units are in the linear range.
    for layer in module.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            torch.nn.init.uniform_(layer.bias, 1, 2)
    with_live_statistics(module, torch.from_numpy(samples.images(8, 128, 128, seed=2)))
    return exporters.torchscript(path, module, photos_of_any_size(128), ["logits"], opset=13)


@model
def mobilenetv2(path):
    return export_untrained(path, torchvision.models.mobilenet_v2())


@model
def efficientnet_b0(path):
    return export_untrained(path, torchvision.models.efficientnet_b0())


@model
def swin(path):
    from timm.models.swin_transformer_v2 import SwinTransformerV2

    sizes = {"embed_dim": 24, "depths": (2, 2), "num_heads": (2, 4), "window_size": 4}
    module = enlivened(SwinTransformerV2(64, num_classes=20, **sizes))
    return exporters.dynamo(path, Call(module, lambda swin, it: swin(it)), photos(64), ["logits"])
