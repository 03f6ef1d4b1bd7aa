"""Models that say what is where in an image, with random weights."""

import exporters
import samples
import torch
from catalogue import model
from exporters import Call, with_live_statistics


def export_detector(path, module, outputs):
    """A detector of torchvision's with random weights, on images of two sizes."""
    with_live_statistics(module.backbone, torch.from_numpy(samples.images(4, 160, 160, seed=2)))
    cases = [
        {"image": samples.images(1, 120, 200)[0] / 4 + 0.5},
        {"image": samples.images(1, 180, 140, seed=1)[0] / 4 + 0.5},
    ]
    call = Call(module, lambda detector, image: tuple(detector([image])[0].values()))
    return exporters.torchscript(path, call, cases, outputs)


def small_detector(kind):
    from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

    backbone = resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d
    )
    sizes = {"min_size": 160, "max_size": 256, "rpn_post_nms_top_n_test": 50}
    return kind(backbone, num_classes=5, box_detections_per_img=10, **sizes)


@model
def faster_rcnn(path):
    from torchvision.models.detection import FasterRCNN

    return export_detector(path, small_detector(FasterRCNN), ["boxes", "labels", "scores"])


@model
def mask_rcnn(path):
    from torchvision.models.detection import MaskRCNN

    return export_detector(path, small_detector(MaskRCNN), ["boxes", "labels", "scores", "masks"])


@model
def deeplabv3(path):
    from torchvision.models.segmentation import deeplabv3_mobilenet_v3_large

    module = deeplabv3_mobilenet_v3_large(weights_backbone=None, num_classes=5)
    with_live_statistics(module, torch.from_numpy(samples.images(8, 96, 96, seed=2)))
    cases = [{"pixels": samples.images(1, *sides)} for sides in [(97, 129), (120, 80)]]
    call = Call(module, lambda deeplab, pixels: deeplab(pixels)["out"])
    return exporters.torchscript(path, call, cases, ["classes"], opset=11)


@model
def raft(path):
    """Optical flow, which samples a volume of correlations again and again."""
    from torchvision.models.optical_flow import raft_small

    frames = samples.images(1, 128, 140)
    cases = [{"before": frames[..., :136].copy(), "after": frames[..., 4:].copy()}]
    call = Call(raft_small(), lambda raft, *frames: raft(*frames, num_flow_updates=3)[-1])
    return exporters.dynamo(path, call, cases, ["flow"])
