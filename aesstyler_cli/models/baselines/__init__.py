"""Small versions of the four methods on which Cheng et al. (CVPR 2021) test the balanced style loss."""
