/* easy_profiler's names for colours: the Material Design palette, as 0xAARRGGBB. */
#ifndef KYMO_EASY_COLORS_HPP
#define KYMO_EASY_COLORS_HPP

#include <stdint.h>

namespace profiler
{
typedef uint32_t color_t;

namespace colors
{
constexpr color_t color(uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha = 0xff)
{
    return color_t{alpha} << 24 | color_t{red} << 16 | color_t{green} << 8 | color_t{blue};
}

constexpr color_t modify_alpha8(color_t base, uint8_t alpha)
{
    return color_t{alpha} << 24 | (base & 0xffffff);
}

constexpr color_t modify_alpha32(color_t base, color_t alpha)
{
    return (alpha & 0xff000000) | (base & 0xffffff);
}

/* A family's bare name is its shade 500. */
/* NOLINTBEGIN(bugprone-macro-parentheses): F is a name that is declared. */
#define KYMO_SHADES_(F, s50, s100, s200, s300, s400, s500, s600, s700, s800, s900)   \
    constexpr color_t F##50 = 0xff##s50, F##100 = 0xff##s100, F##200 = 0xff##s200,   \
                      F##300 = 0xff##s300, F##400 = 0xff##s400, F##500 = 0xff##s500, \
                      F##600 = 0xff##s600, F##700 = 0xff##s700, F##800 = 0xff##s800, \
                      F##900 = 0xff##s900, F = F##500
/* NOLINTEND(bugprone-macro-parentheses) */
#define KYMO_ACCENTS_(F, a100, a200, a400, a700)                                        \
    constexpr color_t F##A100 = 0xff##a100, F##A200 = 0xff##a200, F##A400 = 0xff##a400, \
                      F##A700 = 0xff##a700

// clang-format off
KYMO_SHADES_(Red, ffebee,ffcdd2,ef9a9a,e57373,ef5350,f44336,e53935,d32f2f,c62828,b71c1c);
KYMO_SHADES_(Pink, fce4ec,f8bbd0,f48fb1,f06292,ec407a,e91e63,d81b60,c2185b,ad1457,880e4f);
KYMO_SHADES_(Purple, f3e5f5,e1bee7,ce93d8,ba68c8,ab47bc,9c27b0,8e24aa,7b1fa2,6a1b9a,4a148c);
KYMO_SHADES_(DeepPurple, ede7f6,d1c4e9,b39ddb,9575cd,7e57c2,673ab7,5e35b1,512da8,4527a0,311b92);
KYMO_SHADES_(Indigo, e8eaf6,c5cae9,9fa8da,7986cb,5c6bc0,3f51b5,3949ab,303f9f,283593,1a237e);
KYMO_SHADES_(Blue, e3f2fd,bbdefb,90caf9,64b5f6,42a5f5,2196f3,1e88e5,1976d2,1565c0,0d47a1);
KYMO_SHADES_(LightBlue, e1f5fe,b3e5fc,81d4fa,4fc3f7,29b6f6,03a9f4,039be5,0288d1,0277bd,01579b);
KYMO_SHADES_(Cyan, e0f7fa,b2ebf2,80deea,4dd0e1,26c6da,00bcd4,00acc1,0097a7,00838f,006064);
KYMO_SHADES_(Teal, e0f2f1,b2dfdb,80cbc4,4db6ac,26a69a,009688,00897b,00796b,00695c,004d40);
KYMO_SHADES_(Green, e8f5e9,c8e6c9,a5d6a7,81c784,66bb6a,4caf50,43a047,388e3c,2e7d32,1b5e20);
KYMO_SHADES_(LightGreen, f1f8e9,dcedc8,c5e1a5,aed581,9ccc65,8bc34a,7cb342,689f38,558b2f,33691e);
KYMO_SHADES_(Lime, f9ebe7,f0f4c3,e6ee9c,dce775,d4e157,cddc39,c0ca33,afb42b,9e9d24,827717);
KYMO_SHADES_(Yellow, fffde7,fff9c4,fff59d,fff176,ffee58,ffeb3b,fdd835,fbc02d,f9a825,f57f17);
KYMO_SHADES_(Amber, fff8e1,ffecb3,ffe082,ffd54f,ffca28,ffc107,ffb300,ffa000,ff8f00,ff6f00);
KYMO_SHADES_(Orange, fff3e0,ffe0b2,ffcc80,ffb74d,ffa726,ff9800,fb8c00,f57c00,ef6c00,e65100);
KYMO_SHADES_(DeepOrange, fbe9e7,ffccbc,ffab91,ff8a65,ff7043,ff5722,f4511e,e64a19,d84315,bf360c);
KYMO_SHADES_(Brown, efebe9,d7ccc8,bcaaa4,a1887f,8d6e63,795548,6d4c41,5d4037,4e342e,3e2723);
KYMO_SHADES_(Grey, fafafa,f5f5f5,eeeeee,e0e0e0,bdbdbd,9e9e9e,757575,616161,424242,212121);
KYMO_SHADES_(BlueGrey, eceff1,cfd8dc,b0bec5,90a4ae,78909c,607d8b,546e7a,455a64,37474f,263238);

KYMO_ACCENTS_(Red, ff8a80, ff5252, ff1744, d50000);
KYMO_ACCENTS_(Pink, ff80ab, ff4081, f50057, c51162);
KYMO_ACCENTS_(Purple, ea80fc, e040fb, d500f9, aa00ff);
KYMO_ACCENTS_(DeepPurple, b388ff, 7c4dff, 651fff, 6200ea);
KYMO_ACCENTS_(Indigo, 8c9eff, 536dfe, 3d5afe, 304ffe);
KYMO_ACCENTS_(Blue, 82b1ff, 448aff, 2979ff, 2962ff);
KYMO_ACCENTS_(LightBlue, 80d8ff, 40c4ff, 00b0ff, 0091ea);
KYMO_ACCENTS_(Cyan, 84ffff, 18ffff, 00e5ff, 00b8d4);
KYMO_ACCENTS_(Teal, a7ffeb, 64ffda, 1de9b6, 00bfa5);
KYMO_ACCENTS_(Green, b9f6ca, 69f0ae, 00e676, 00c853);
KYMO_ACCENTS_(LightGreen, ccff90, b2ff59, 76ff03, 64dd17);
KYMO_ACCENTS_(Lime, f4ff81, eeff41, c6ff00, aeea00);
KYMO_ACCENTS_(Yellow, ffff8d, ffff00, ffea00, ffd600);
KYMO_ACCENTS_(Amber, ffe57f, ffd740, ffc400, ffab00);
KYMO_ACCENTS_(Orange, ffd180, ffab40, ff9100, ff6d00);
KYMO_ACCENTS_(DeepOrange, ff9e80, ff6e40, ff3d00, dd2c00);
// clang-format on

#undef KYMO_SHADES_
#undef KYMO_ACCENTS_

constexpr color_t Black = 0xff000000, White = 0xffffffff, Null = 0;
constexpr color_t RichRed = 0xffff0000, RichGreen = 0xff00ff00, RichBlue = 0xff0000ff;
constexpr color_t Wheat = Amber100, Default = Wheat;
constexpr color_t DarkRed = Red900, Coral = Red200, Rose = PinkA100, Magenta = PurpleA200,
                  DarkMagenta = PurpleA700, DarkBlue = Blue900, SkyBlue = LightBlueA100,
                  Navy = LightBlue800, DarkCyan = Cyan900, DarkTeal = Teal900, DarkGreen = Green900,
                  Mint = LightGreen900, Olive = Lime900, RichYellow = YellowA200, Gold = Amber300,
                  PaleGold = AmberA100, Skin = Orange100, CreamWhite = Orange50,
                  Brick = DeepOrange900, DarkBrown = Brown900, Dark = Grey900, Silver = Grey300;
} // namespace colors
} // namespace profiler

#endif
