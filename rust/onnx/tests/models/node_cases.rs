//! The ONNX project's cases for the supported operators.

use std::collections::BTreeMap;

use tensorscope_base::testing::public_data;
use tensorscope_onnx::testing::Message;

use crate::cases::{Case, check_all, read_archive};

fn public_cases(file: &str) -> Option<BTreeMap<String, Case>> {
    public_data(file).map(|archive| read_archive(&archive))
}

/// The ONNX project spaces the samples of these two by a length that keeps its fraction. PyTorch and
/// ONNX Runtime do not, and these are the results of PyTorch's `interpolate`.
const ALIGNED_CORNERS: [(&str, [i64; 4], &[f32]); 2] = [
    ("test_resize_downsample_scales_linear_align_corners", [1, 1, 1, 2], &[1.0, 4.0]),
    (
        "test_resize_downsample_scales_cubic_align_corners",
        [1, 1, 3, 3],
        &[1.0, 2.5, 4.0, 7.0, 8.5, 10.0, 13.0, 14.5, 16.0],
    ),
];

#[test]
fn the_onnx_projects_cases_pass() {
    let Some(mut cases) = public_cases("onnx-node.tar.gz") else { return };
    assert_eq!(cases.len(), 772);
    for (name, shape, values) in ALIGNED_CORNERS {
        let output =
            Message::tensor("Y", 1, &shape).bytes(9, bytemuck::cast_slice::<_, u8>(values));
        cases.get_mut(name).unwrap().expect(output.as_ref());
    }
    check_all(&cases, 1e-7);
}

/// The archive takes these indices to be into the 4 by 4 image that `output_shape` replaces. To
/// PyTorch, ONNX Runtime and the reference of ONNX 1.24, they are into the output.
fn unpooled_with_output_shape() -> Message {
    let mut image = [0f32; 25];
    [image[5], image[7], image[13], image[15]] = [5.0, 6.0, 7.0, 8.0];
    Message::tensor("y", 1, &[1, 1, 5, 5]).bytes(9, bytemuck::cast_slice::<_, u8>(&image))
}

#[test]
fn its_cases_of_the_wider_operators_pass() {
    let Some(mut cases) = public_cases("onnx-wider.tar.gz") else { return };
    assert_eq!(cases.len(), 318);
    let unpooling = cases.get_mut("test_maxunpool_export_with_output_shape").unwrap();
    unpooling.expect(unpooled_with_output_shape().as_ref());
    let is_transform = |name: &str| name.starts_with("test_dft") || name.starts_with("test_stft");
    let (transforms, others) = cases.into_iter().partition(|(name, _)| is_transform(name));
    check_all(&others, 1e-7);
    // A bin that is exactly zero comes out as the rounding of its far larger terms.
    check_all(&transforms, 1e-3);
}

#[test]
#[cfg(debug_assertions)]
fn every_allocation_of_its_wider_cases_can_be_refused() {
    let Some(cases) = public_cases("onnx-wider.tar.gz") else { return };
    // The time grows with the square of the nodes, and the large models only spell out functions.
    crate::sweep::sweep_all(cases.iter().filter(|(_, case)| case.model().len() < 1024));
}
