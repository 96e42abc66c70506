# Uses an installed brisk, or else the one that `make` built in this checkout.
PKG_CONFIG := PKG_CONFIG_PATH=$(PKG_CONFIG_PATH):../../build/lib/pkgconfig pkg-config

all: bin/host bin/Plugin.dll

bin/host: host.c
	mkdir -p bin
	$(CC) -o $@ $< $$($(PKG_CONFIG) --cflags --libs brisk) -Wl,-rpath,$$(realpath $$($(PKG_CONFIG) --variable=libdir brisk))

bin/Plugin.dll: Plugin.cs
	dotnet build -c Release -o bin
