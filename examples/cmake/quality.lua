return { blur_radius = 2 }
