"""Steady video: a few frames are painted, and the paint is carried to the others along the optical flow.

    clips       from a file to a file
    shots       the loop over frames: keyframes, the frames between them, and cuts
    flow        how the picture has moved
    carrying    paint that follows that movement, and is resampled once however far it goes
    mismatch    where carried paint no longer shows the frame
    parts       the boxes in which it is painted again
    retouching  what stands in for it there, until the next keyframe

Pictures are NumPy arrays `[H,W,C]` in levels of 255. Motion is measured on guides, which are small copies of frames.
"""
