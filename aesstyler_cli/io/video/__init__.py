"""Clips, which are videos and animated pictures. They are read and written a frame at a time.

A command for stills imports only the first two of these:

    formats     which files are clips
    clips       what both kinds of clip are to the rest of the program
    files       reading and writing any of them
    animations  reading GIF, WebP and PNG (Pillow)
    demuxing    opening a video, and finding out whether it is whole (PyAV)
    videos      its frames, upright and in sRGB
    sound       its sound, copied or encoded again
    encoding    writing MP4 and WebM
    gif, webp   writing animations
"""
