// Input for fsc and fsi: unions, records, formatting by reflection, and 100 million mutual tail calls.
type Shape =
    | Circle of float
    | Rectangle of float * float

type Person = { Name: string; Age: int }

let area shape =
    match shape with
    | Circle radius -> 3.0 * radius * radius
    | Rectangle(width, height) -> width * height

let rec even count = if count = 0 then true else odd (count - 1) 1L 2L 3L 4L 5L 6L 7L
and odd count a b c d e f g = if count = 0 then a + b + c + d + e + f + g = 0L else even (count - 1)

printfn "%A %A" (List.map area [ Circle 1.0; Rectangle(2.0, 3.0) ]) { Name = "Ada"; Age = 36 }
printfn "%b" (even 100_000_000)
printfn "%A" (async { return Map [ (1, "one") ] } |> Async.RunSynchronously)
