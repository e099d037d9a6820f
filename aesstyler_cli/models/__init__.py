"""Networks and losses. Pictures are `[B,3,H,W]` tensors, sRGB, from 0 to 1."""
