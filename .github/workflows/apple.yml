# Builds and tests with Apple's SDKs. Tests that need the headless SwiftUI double exist only on Linux.
name: Apple platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  macos:
    name: macOS
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: swift build -Xswiftc -warnings-as-errors
      - run: swift test
      - run: Scripts/check-usage
      - run: swift build --traits Perception,Alamofire

  ios:
    name: iOS simulator
    runs-on: macos-26
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - name: Test on the first available iPhone
        run: |
          device=$(xcrun simctl list devices available --json |
            jq -er '[.devices[][] | select(.name | startswith("iPhone"))][0].udid')
          xcodebuild test -scheme SwiftUIQuery-Package -destination "platform=iOS Simulator,id=$device"

  others:
    name: ${{ matrix.platform }}
    runs-on: macos-26
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        platform: [tvOS, watchOS, visionOS]
    steps:
      - uses: actions/checkout@v5
      - name: Build each product
        run: |
          for scheme in Sources/*; do
            xcodebuild build -scheme "$(basename "$scheme")" -destination "generic/platform=${{ matrix.platform }} Simulator"
          done
