#if Perception
  import PerceptionCore

  extension QueryObserver: Perceptible {}
  extension MutationObserver: Perceptible {}
  extension LiveConnection: Perceptible {}
#endif
