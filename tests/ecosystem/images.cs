// ImageSharp filters, encodes and decodes a picture, and BouncyCastle signs the result.
#:package SixLabors.ImageSharp@2.1.13
#:package BouncyCastle.Cryptography@2.5.1
using Org.BouncyCastle.Crypto.Parameters;
using Org.BouncyCastle.Crypto.Signers;
using Org.BouncyCastle.Security;
using SixLabors.ImageSharp;
using SixLabors.ImageSharp.PixelFormats;
using SixLabors.ImageSharp.Processing;

using var image = new Image<Rgba32>(320, 200);
for (int y = 0; y < image.Height; y++)
    for (int x = 0; x < image.Width; x++)
        image[x, y] = new Rgba32((byte)x, (byte)y, (byte)(x * y / 250));
image.Mutate(picture => picture.Rotate(RotateMode.Rotate90).Crop(180, 300).Flip(FlipMode.Horizontal));

var png = new MemoryStream();
image.SaveAsPng(png);
using var decoded = Image.Load<Rgba32>(png.ToArray());
byte[] pixels = new byte[decoded.Width * decoded.Height * 4];
decoded.CopyPixelDataTo(pixels);
byte[] digest = DigestUtilities.CalculateDigest("SHA3-256", pixels);
Console.WriteLine($"{decoded.Size()} {Convert.ToHexString(digest)}");

// Lossy steps round differently under different instruction sets, so only their coarse result is compared.
var jpeg = new MemoryStream();
image.Clone(picture => picture.GaussianBlur(2).Resize(90, 150)).SaveAsJpeg(jpeg);
using var small = Image.Load<Rgba32>(jpeg.ToArray());
Console.WriteLine($"{small.Size()} {Math.Abs(small[45, 75].R - image[90, 150].R) < 8}");

var key = new Ed25519PrivateKeyParameters(digest);
var signer = new Ed25519Signer();
signer.Init(true, key);
signer.BlockUpdate(pixels);
Console.WriteLine(Convert.ToHexString(signer.GenerateSignature()));
