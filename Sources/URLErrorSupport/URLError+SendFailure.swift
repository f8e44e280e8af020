import Foundation
import QueryCore

// The core knows no transport. This module tells it what URLSession's errors mean, also for apps that call URLSession
// themselves. It is no product: the modules that apps import depend on it.
extension URLError: SendFailure {
  package var sendOutcome: SendOutcome {
    switch code {
    case .notConnectedToInternet: .notSent(reason: "The device is offline.")
    case .cannotFindHost, .dnsLookupFailed: .notSent(reason: "The server's address cannot be found.")
    case .cannotConnectToHost: .notSent(reason: "The server cannot be reached.")
    case .dataNotAllowed: .notSent(reason: "Mobile data is off.")
    case .internationalRoamingOff: .notSent(reason: "Data roaming is off.")
    case .callIsActive: .notSent(reason: "A call is in progress.")
    case .secureConnectionFailed, .serverCertificateHasBadDate, .serverCertificateUntrusted,
      .serverCertificateHasUnknownRoot, .serverCertificateNotYetValid, .clientCertificateRejected,
      .clientCertificateRequired:
      .notSent(reason: "A secure connection to the server cannot be made.")
    // The request was refused before it left, and always will be.
    case .badURL, .unsupportedURL, .appTransportSecurityRequiresSecureConnection, .fileDoesNotExist,
      .userAuthenticationRequired, .userCancelledAuthentication:
      .refused
    // A timeout, a lost connection, or a reply that could not be read.
    default: .unknown
    }
  }
}
