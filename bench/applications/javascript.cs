// Jint interprets JavaScript that uses classes, closures, arrays, maps, strings, regular expressions and JSON.
#:package Jint@4.9.2
int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
const string Script = """
    class Queue {
        constructor() { this.items = []; this.head = 0; }
        push(item) { this.items.push(item); }
        shift() { return this.items[this.head++]; }
        get size() { return this.items.length - this.head; }
    }
    function random(seed) { return bound => (seed = (seed * 1103515245 + 12345) % 2147483648) % bound; }
    function distances(graph, start) {
        const found = new Map([[start, 0]]), queue = new Queue();
        for (queue.push(start); queue.size > 0;) {
            const node = queue.shift();
            for (const next of graph[node])
                if (!found.has(next)) { found.set(next, found.get(node) + 1); queue.push(next); }
        }
        return [...found.values()].reduce((sum, each) => sum + each, 0);
    }
    function mergeSort(items) {
        if (items.length < 2) return items;
        const middle = items.length >> 1, left = mergeSort(items.slice(0, middle)), right = mergeSort(items.slice(middle));
        const merged = [];
        let i = 0, j = 0;
        while (i < left.length && j < right.length) merged.push(left[i] <= right[j] ? left[i++] : right[j++]);
        return merged.concat(left.slice(i), right.slice(j));
    }
    function report(next) {
        const orders = Array.from({ length: 1500 }, (_, id) => ({ id, name: `item-${next(997)}`, price: next(9973) / 100 }));
        const totals = {};
        for (const { name, price } of JSON.parse(JSON.stringify(orders)).filter(order => order.price > 5)) {
            const key = name.replace(/\d$/, "x").toUpperCase();
            totals[key] = (totals[key] ?? 0) + price;
        }
        return Object.entries(totals).map(([key, total]) => key + total.toFixed(1)).sort().join().length;
    }
    const fibonacci = n => n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    function run(round) {
        const next = random(round + 1);
        const graph = Array.from({ length: 4001 }, () => [next(4001), next(4001), next(4001)]);
        const sorted = mergeSort(Array.from({ length: 4000 }, () => next(100003)));
        return distances(graph, 0) + sorted[2000] + report(next) + fibonacci(22);
    }
    """;
long checksum = 0;
for (int round = 0; round < rounds; round++)
    checksum = checksum * 31 + (long)Jint.JsValueExtensions.AsNumber(new Jint.Engine().Execute(Script).Invoke("run", round));
Console.WriteLine($"checksum {checksum}");
